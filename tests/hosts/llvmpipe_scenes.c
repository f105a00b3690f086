// Draws some scenes off screen. It prints a hash of each picture, and times on standard error.
#define GL_GLEXT_PROTOTYPES
#include <GL/osmesa.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

enum { kSize = 512, kTexels = 64, kFrames = 10 };

static const char* const kVertexShader =
    "#version 130\nout vec2 p; void main() { p = gl_Vertex.xy; gl_Position = gl_Vertex; }";

static const char* const kScenes[] = {
    "gl_FragColor = vec4(p, p.x * p.y, 0.8);",
    "gl_FragColor = texture(image, p * 3.0);",
    "gl_FragColor = textureLod(image, p.yx, 2.5 * abs(p.x)) * textureGrad(image, p, p / 9.0, p / "
    "7.0);",
    "gl_FragColor = texelFetch(image, ivec2(abs(p) * 60.0), 0).gbra;",
    "vec2 z = p; int n = 0; for (; n < 40 && dot(z, z) < 4.0; ++n) z = vec2(z.x * z.x - z.y * z.y, "
    "2.0 * z.x * z.y) + p;"
    "gl_FragColor = vec4(n) / 40.0;",
    "gl_FragColor = vec4(sin(9.0 * p), pow(abs(p.x), p.y + 1.0), exp(p.y) / 3.0);",
    "uint h = uint(gl_FragCoord.x) * 2654435761u ^ uint(gl_FragCoord.y); if (h % 7u == 0u) discard;"
    "gl_FragColor = vec4(uvec4(h, h >> 8, h >> 16, h / 11u) & 255u) / 255.0;",
    "float a[8]; for (int i = 0; i < 8; ++i) a[i] = fract(p.x * float(i));"
    "gl_FragColor = vec4(a[int(abs(p.y) * 7.0)], fwidth(p * p) * 90.0, 1.0);",
};

static void attach(GLuint program, GLenum stage, const char* text) {
  const GLuint shader = glCreateShader(stage);
  glShaderSource(shader, 1, &text, NULL);
  glCompileShader(shader);
  glAttachShader(program, shader);
}

static double secondsToDraw(int frames) {
  const clock_t start = clock();
  while (frames-- > 0) {
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    glRectf(-1, -1, 1, 1);
    glFinish();
  }
  return (double)(clock() - start) / CLOCKS_PER_SEC;
}

int main(void) {
  static uint32_t picture[kSize * kSize];
  static uint32_t texels[kTexels * kTexels];
  if (!OSMesaMakeCurrent(OSMesaCreateContextExt(OSMESA_RGBA, 24, 8, 0, NULL), picture,
                         GL_UNSIGNED_BYTE, kSize, kSize))
    return 1;
  for (uint32_t at = 0; at < kTexels * kTexels; ++at) texels[at] = at * at * 2654435761U;
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, kTexels, kTexels, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels);
  glGenerateMipmap(GL_TEXTURE_2D);
  glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
  double first = 0;
  double later = 0;
  for (size_t scene = 0; scene < sizeof kScenes / sizeof *kScenes; ++scene) {
    char text[1000];
    snprintf(text, sizeof text,
             "#version 130\nin vec2 p; uniform sampler2D image; void main() { %s }",
             kScenes[scene]);
    const GLuint program = glCreateProgram();
    attach(program, GL_VERTEX_SHADER, kVertexShader);
    attach(program, GL_FRAGMENT_SHADER, text);
    glLinkProgram(program);
    glUseProgram(program);
    (scene % 2 ? glEnable : glDisable)(GL_BLEND);
    (scene % 3 ? glEnable : glDisable)(GL_DEPTH_TEST);
    first += secondsToDraw(1);
    later += secondsToDraw(kFrames);
    if (glGetError() != GL_NO_ERROR) return 1;
    uint64_t hash = 0;
    for (size_t at = 0; at < kSize * kSize; ++at) hash = hash * 1099511628211 + picture[at];
    printf("%zu %lx\n", scene, hash);
  }
  fprintf(stderr, "first frames %.2f s, later frames %.2f s\n", first, later);
}
