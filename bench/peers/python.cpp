// Runs the Python peers in turn with everything else. serve.py describes the messages. One exchange covers a whole
// repetition, so its cost doesn't show.
#include <unistd.h>

#include <array>
#include <sstream>
#include <stdexcept>

#include "../suite/implementations.hpp"

namespace bench {
namespace {

/// Messages are blocks of bytes, each after its size.
class channel {
 public:
  explicit channel(int socket) : socket_(socket) {}

  void send(bytes block) const {
    const std::uint64_t size = block.size();
    transfer(::write, bytes_of(&size, 1));
    transfer(::write, block);
  }
  void send(const std::string& text) const { send(bytes_of(text.data(), text.size())); }

  std::string receive() const {
    std::uint64_t size = 0;
    transfer(::read, std::as_writable_bytes(std::span(&size, 1)));
    std::string block(size, '\0');
    transfer(::read, std::span(block));
    return block;
  }

 private:
  template <class Call, class Byte>
  void transfer(Call call, std::span<Byte> rest) const {
    while (!rest.empty()) {
      const auto moved = call(socket_, rest.data(), rest.size());
      if (moved <= 0) throw std::runtime_error("the Python peers have stopped");
      rest = rest.subspan(static_cast<std::size_t>(moved));
    }
  }

  int socket_;
};

class remote final : public runner {
 public:
  remote(channel to, std::string name, const sample& data) : to_(to), name_(std::move(name)) {
    to_.send("prepare " + name_ + " " + std::to_string(data.shape.rows) + " " + std::to_string(data.shape.cap));
    for (const bytes array : outputs_of(data.rows.values, data.rows.offsets, data.order)) to_.send(array);
    to_.receive();
  }

  void run(std::size_t first, std::size_t count) override {
    to_.send("run " + name_ + " " + std::to_string(first) + " " + std::to_string(count));
    to_.receive();
  }

  outputs written() override {
    to_.send("written " + name_);
    for (std::string& tensor : tensors_) tensor = to_.receive();
    return outputs_of(tensors_[0], tensors_[1]);
  }

 private:
  channel to_;
  std::string name_;
  std::array<std::string, 2> tensors_;
};

}  // namespace

implementations python_peers(int socket) {
  const channel to(socket);
  implementations all;
  for (const auto& [task, label] : {std::pair{job::pad, "pad"},
                                    {job::pack_table, "pack_table"},
                                    {job::plan_packs, "plan_packs"},
                                    {job::add_specials, "add_specials"}}) {
    to.send(std::string("list ") + label);
    std::istringstream names(to.receive());
    for (std::string name; names >> name;) {
      all.push_back({task, name, [to, name](const sample& data) { return std::make_unique<remote>(to, name, data); }});
    }
  }
  return all;
}

}  // namespace bench
