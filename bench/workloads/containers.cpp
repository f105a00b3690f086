// The C++ standard library: sorting, trees, hash tables, heaps and regular expressions.
#include <algorithm>
#include <cstdio>
#include <map>
#include <queue>
#include <random>
#include <regex>
#include <unordered_map>

int main() {
  std::mt19937_64 random(42);
  std::vector<uint64_t> numbers(400000);
  std::generate(numbers.begin(), numbers.end(), random);

  std::unordered_map<uint32_t, int> counts;
  std::map<uint16_t, uint64_t> last;
  std::priority_queue<uint64_t> smallest;
  for (uint64_t number : numbers) {
    counts[number % 20011]++;
    last[number >> 54] = number;
    smallest.push(number);
    if (smallest.size() > 500) smallest.pop();
  }
  std::string text;
  for (size_t i = 0; i < 8000; i++)
    text += "id" + std::to_string(numbers[i] % 9999) + (i % 3 ? "@host.org " : " ");
  std::regex address(R"(([a-z]+)(\d{2,4})@(\w+)\.(org|com))");
  auto matches = std::distance(std::sregex_iterator(text.begin(), text.end(), address), {});

  std::sort(numbers.begin(), numbers.end());
  std::stable_sort(numbers.begin(), numbers.end(),
                   [](uint64_t a, uint64_t b) { return a % 251 < b % 251; });
  std::printf("%d %lx %lx %ld %lx\n", counts[7], last[9], smallest.top(), matches, numbers[1234]);
}
