// An inline cache. A method call is a patch point that first goes to the runtime's lookup, which
// patches it to call the method directly. Each method checks its receiver's class, and looks up
// again if that has changed.

#include <cstdio>
#include <cstdlib>
#include <optional>

#include <lathe/runtime.h>

namespace {

struct Shape;
using Method = long(const Shape*);

struct Class {
  const char* name;
  Method* area;
};

struct Shape {
  const Class* kind;
  long side;
};

std::optional<lathe::Site> cache;
int lookups = 0;

long lookUpArea(const Shape* shape) {
  ++lookups;
  // This thread is in a call that the site made, where a new call may replace the old one.
  if (cache->patchCall(reinterpret_cast<const void*>(shape->kind->area))) std::abort();
  return shape->kind->area(shape);
}

long squareArea(const Shape* shape) {
  return shape->kind->area == squareArea ? shape->side * shape->side : lookUpArea(shape);
}

long triangleArea(const Shape* shape) {
  return shape->kind->area == triangleArea ? shape->side * shape->side / 2 : lookUpArea(shape);
}

}  // namespace

int main() {
  const lathe::Jit jit;
  lathe::Module module = jit.createModule();
  const lathe::Function f = module.define<Method>("area");
  lathe::PatchPoint point;
  point.target = reinterpret_cast<const void*>(lookUpArea);
  f.ret(lathe::patchPoint<Method>(f, point, {f.parameter(0)}));

  const lathe::Expected<lathe::Code> code = module.compile();
  if (!code) {
    std::fprintf(stderr, "%s\n", code.error().message.c_str());
    return 1;
  }
  cache = lathe::sitesOf(*code).front();

  Method* const area = *code->function<Method>("area");
  const Class square = {"square", squareArea};
  const Class triangle = {"triangle", triangleArea};
  for (const Shape shape : {Shape{&square, 3}, Shape{&square, 4}, Shape{&square, 5},
                            Shape{&triangle, 6}, Shape{&triangle, 8}}) {
    const long result = area(&shape);
    std::printf("%s: %ld, after %d lookups\n", shape.kind->name, result, lookups);
  }
}
