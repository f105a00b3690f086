// PNG and JPEG round trips (Debian: libstb-dev): bit twiddling, byte loops, vectorised code.
#define STBI_NO_SIMD
#define STBI_NO_THREAD_LOCALS
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { kSide = 640, kChannels = 3, kBytes = kSide * kSide * kChannels };
static unsigned char pixels[kBytes], file[4 * kBytes];
static int file_size;

static void append(void* context, void* data, int size) {
  memcpy(file + file_size, data, size);
  file_size += size;
}

static uint32_t decode_and_hash(void) {
  int width, height, channels;
  unsigned char* decoded =
      stbi_load_from_memory(file, file_size, &width, &height, &channels, kChannels);
  uint32_t hash = 2166136261u;
  for (int i = 0; i < width * height * kChannels; i++) hash = (hash ^ decoded[i]) * 16777619u;
  stbi_image_free(decoded);
  file_size = 0;
  return hash;
}

int main(void) {
  uint32_t noise = 1;
  for (int i = 0; i < kBytes; i++) {
    int x = i / kChannels % kSide, y = i / kChannels / kSide;
    noise = noise * 1664525u + 1013904223u;
    pixels[i] = (x * y >> 6) + 40 * (i % kChannels) + (noise >> 30);
  }
  stbi_write_png_to_func(append, NULL, kSide, kSide, kChannels, pixels, 0);
  printf("png %08x\n", decode_and_hash());
  for (int quality = 50; quality <= 95; quality += 9) {
    stbi_write_jpg_to_func(append, NULL, kSide, kSide, kChannels, pixels, quality);
    printf("jpeg %d %08x\n", quality, decode_and_hash());
  }
}
