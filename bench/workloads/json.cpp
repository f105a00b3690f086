// JSON and CBOR (Debian: nlohmann-json3-dev): templates, many small functions, exceptions.
#include <cstdio>
#include <nlohmann/json.hpp>

int main() {
  nlohmann::json document;
  for (int i = 0; i < 3000; i++)
    document["rows"].push_back({{"id", i},
                                {"score", i / 3.0},
                                {"name", "row é " + std::to_string(i)},
                                {"tags", {i % 2 == 0, nullptr, -i}}});
  size_t bytes = 0, errors = 0;
  for (int round = 0; round < 10; round++) {
    std::string text = document.dump(round % 3);
    auto binary = nlohmann::json::to_cbor(nlohmann::json::parse(text));
    if (nlohmann::json::from_cbor(binary) != document) return 1;
    bytes += text.size() + binary.size();
    try {
      bytes += nlohmann::json::parse(text.substr(0, 1000 + round)).size();
    } catch (const nlohmann::json::parse_error& error) {
      errors += error.byte;
    }
  }
  std::printf("%zu %zu\n", bytes, errors);
}
