// Dense linear algebra (Debian: libeigen3-dev): floating-point loops and 128-bit vectors.
#define EIGEN_DONT_VECTORIZE
#define EIGEN_NO_CPUID
#include <Eigen/Dense>
#include <cstdio>

#ifdef __OPTIMIZE__
constexpr int kRounds = 25;
#else
constexpr int kRounds = 1;  // Unoptimised Eigen is about a hundred times slower.
#endif

int main() {
  constexpr int kSize = 200;
  Eigen::MatrixXd a(kSize, kSize);
  for (int i = 0; i < kSize; i++)
    for (int j = 0; j < kSize; j++) a(i, j) = (i * 37 + j * 101) % 53 / 53.0 + (i == j ? 9 : 0);
  Eigen::VectorXd b = Eigen::VectorXd::LinSpaced(kSize, 0, 1);
  double total = 0;
  for (int round = 0; round < kRounds; round++) {
    a(round, round) += 1;
    Eigen::MatrixXd gram = a.transpose() * a;
    total += a.partialPivLu().solve(b).sum() + gram.llt().solve(b).sum();
  }
  Eigen::Matrix4f step = Eigen::Matrix4f::Identity(), pose = step;
  step.topLeftCorner<3, 3>() =
      Eigen::AngleAxisf(0.001f, Eigen::Vector3f::UnitZ()).toRotationMatrix();
  for (int i = 0; i < 80000 * kRounds; i++) pose = (pose * step).eval();
  std::printf("%.9f %.1f\n", total, pose.trace());
}
