// The example's letterboxed frame, against OpenCV's copyMakeBorder and blobFromImage.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <opencv2/core.hpp>
#include <opencv2/dnn.hpp>
#include <opencv2/imgproc.hpp>
#include <vector>

#include "../../docs/examples/camera.hpp"
#include "../../docs/examples/expect.hpp"

namespace {

double least_microseconds(const auto& work) {
  std::chrono::duration<double, std::micro> least = std::chrono::hours(1);
  for (int run = 0; run < 300; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
  }
  return least.count();
}

}  // namespace

int main() {
  cv::setNumThreads(1);
  cv::Mat sensor(200, 336, CV_8UC4);
  cv::randu(sensor, 0, 256);
  std::vector<float> ours(3 * input_height * input_width);
  cv::Mat boxed, rgb, theirs;

  for (const cv::Rect crop : {cv::Rect(3, 5, 301, 177), cv::Rect(8, 10, 320, 180)}) {
    const cv::Mat frame = sensor(crop);
    const camera_frame same{frame.data, static_cast<std::size_t>(frame.cols), static_cast<std::size_t>(frame.rows),
                            static_cast<std::ptrdiff_t>(frame.step[0])};
    const int rows = int{input_height} - frame.rows, columns = int{input_width} - frame.cols;
    const auto with_unjag = [&] { expect(letterbox(same, ours).ok()); };
    const auto with_opencv = [&] {
      cv::cvtColor(frame, rgb, cv::COLOR_BGRA2RGB);
      cv::copyMakeBorder(rgb, boxed, rows / 2, rows - rows / 2, columns / 2, columns - columns / 2, cv::BORDER_CONSTANT,
                         cv::Scalar::all(114));
      cv::dnn::blobFromImage(boxed, theirs, 1 / 255.0);
    };
    const double our_time = least_microseconds(with_unjag), their_time = least_microseconds(with_opencv);

    // OpenCV multiplies by 1 / 255 where `normalized` divides, so they may differ in the last bit.
    expect(!frame.isContinuous() && theirs.total() == ours.size());
    std::size_t unequal = 0;
    for (std::size_t i = 0; i < ours.size(); ++i) {
      const float other = theirs.ptr<float>()[i];
      expect(ours[i] == other || std::nextafter(ours[i], other) == other);
      unequal += ours[i] == other ? 0U : 1U;
    }

    // With the same arithmetic, they are equal to the bit.
    const auto padded =
        uj::padded(images, {.value = 114, .width = input_width, .height = input_height, .centered = true});
    const auto scaled = uj::transformed(padded, [](float value) { return value * (1 / 255.F); });
    const std::span one(&same, 1);
    const auto batch = uj::collator{uj::channels_first(scaled)}(uj::borrow(one, images = rgb_of));
    expect(std::ranges::equal(batch[images], std::span(theirs.ptr<float>(), ours.size())));

    std::printf("%d x %d: unjag %.0f us, OpenCV %.0f us; %zu of %zu differ in the last bit\n", frame.cols, frame.rows,
                our_time, their_time, unequal, ours.size());
  }
}
