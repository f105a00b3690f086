#include "bench/chart.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>
#include <vector>

#include "support/error.h"

namespace lathe::bench {
namespace {

/// Both coordinates are logarithms, so the mean of some points is their geometric mean.
struct Point {
  /// Base 10, of microseconds for each IR instruction.
  double compile = 0;
  /// Base 2, of the run time over that of LLVM -O2's code.
  double run = 0;
};

/// Maps a range of whole logarithms to pixels.
struct Axis {
  int least = 0;
  int most = 1;
  double firstPixel = 0;
  double lastPixel = 0;

  void include(double logarithm) {
    least = std::min(least, static_cast<int>(std::floor(logarithm)));
    most = std::max(most, static_cast<int>(std::ceil(logarithm)));
  }
  double pixelOf(double logarithm) const {
    return firstPixel + (logarithm - least) / (most - least) * (lastPixel - firstPixel);
  }
};

constexpr PerBackend<std::string_view> kColours = {"#d55e00", "#0072b2", "#009e73"};
constexpr std::string_view kInk = "#333";

Point pointOf(const Measurement& row, BackendKind kind) {
  const std::chrono::duration<double, std::micro> compileTime = row.figures[kind].compileTime;
  return {std::log10(compileTime.count() / row.instructions),
          std::log2(*row.figures[kind].runTime / *row.figures[kLlvmO2].runTime)};
}

bool wasTimed(const Measurement& row) {
  const auto tookTime = [](const Figures& figures) { return figures.runTime > Seconds(0); };
  return row.outcome == Outcome::Ran && std::ranges::all_of(row.figures, tookTime);
}

class Chart {
 public:
  explicit Chart(PerBackend<std::vector<Point>> points) : points_(std::move(points)) {
    for (const std::vector<Point>& ofBackend : points_) {
      for (const Point point : ofBackend) {
        across_.include(point.compile);
        up_.include(point.run);
      }
    }
  }

  std::string draw() {
    out_ << std::setprecision(4)
         << R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 380" width="640" )"
         << R"(font-family="sans-serif" font-size="13" text-anchor="middle">)" << '\n'
         << R"(<rect width="640" height="380" fill="white"/>)" << '\n';
    drawAxes();
    for (const BackendKind kind : kBackendKinds) drawBackend(kind);
    out_ << "</svg>\n";
    return out_.str();
  }

 private:
  void drawLine(double x1, double y1, double x2, double y2) {
    out_ << "<path d=\"M" << x1 << ' ' << y1 << 'L' << x2 << ' ' << y2 << R"(" stroke="#ddd"/>)"
         << '\n';
  }

  void drawText(double x, double y, const auto& text, std::string_view colour = kInk) {
    out_ << "<text x=\"" << x << "\" y=\"" << y << "\" fill=\"" << colour << "\">" << text
         << "</text>\n";
  }

  void drawDot(Point point, double radius, std::string_view colour, double opacity) {
    out_ << "<circle cx=\"" << across_.pixelOf(point.compile) << "\" cy=\""
         << up_.pixelOf(point.run) << "\" r=\"" << radius << "\" fill=\"" << colour
         << "\" opacity=\"" << opacity << "\"/>\n";
  }

  void drawAxes() {
    for (int power = across_.least; power <= across_.most; ++power) {
      const double x = across_.pixelOf(power);
      drawLine(x, up_.firstPixel, x, up_.lastPixel);
      drawText(x, up_.firstPixel + 18, std::pow(10, power));
    }
    for (int power = up_.least; power <= up_.most; ++power) {
      const double y = up_.pixelOf(power);
      drawLine(across_.firstPixel, y, across_.lastPixel, y);
      drawText(across_.firstPixel - 16, y + 4, std::exp2(power));
    }
    drawText((across_.firstPixel + across_.lastPixel) / 2, up_.firstPixel + 40,
             "Compile time, µs per IR instruction");
    out_ << "<g transform=\"rotate(-90)\">";
    drawText(-(up_.firstPixel + up_.lastPixel) / 2, 22, "Run time over LLVM -O2's");
    out_ << "</g>\n";
  }

  void drawBackend(BackendKind kind) {
    Point mean;
    for (const Point point : points_[kind]) {
      drawDot(point, 3.5, kColours[kind], 0.4);
      mean.compile += point.compile / points_[kind].size();
      mean.run += point.run / points_[kind].size();
    }
    drawDot(mean, 8, kColours[kind], 1);
    drawText(across_.pixelOf(mean.compile), up_.pixelOf(mean.run) + 28, kBackendNames[kind],
             kColours[kind]);
  }

  PerBackend<std::vector<Point>> points_;
  Axis across_{.firstPixel = 70, .lastPixel = 615};
  Axis up_{.firstPixel = 325, .lastPixel = 20};
  std::ostringstream out_;
};

}  // namespace

std::string chartOf(std::span<const Measurement> measurements) {
  PerBackend<std::vector<Point>> points;
  for (const Measurement& row : measurements) {
    if (!wasTimed(row)) continue;
    for (const BackendKind kind : kBackendKinds) points[kind].push_back(pointOf(row, kind));
  }
  if (points[kLathe].empty()) fail("a chart needs run times, and no program was run");
  return Chart(std::move(points)).draw();
}

}  // namespace lathe::bench
