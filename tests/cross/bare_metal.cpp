// The game's frame with no operating system. link-bare-metal checks that it needs no heap, even to word an error.
#include "../../docs/examples/world.hpp"

namespace {

constinit game::observation frame;

// Stand in for an accelerator's input register and a serial port.
const void* volatile tensor_address;
volatile char serial_port;

}  // namespace

int main() {
  game::world world;
  for (;;) {
    if (const uj::status status = game::observe_all(world.step(), frame); status) {
      frame.for_each([](auto /*field*/, auto tensor) { tensor_address = tensor.data(); });
    } else {
      const uj::error_text message = status.error().message();
      for (const char letter : message.view()) serial_port = letter;
    }
  }
}
