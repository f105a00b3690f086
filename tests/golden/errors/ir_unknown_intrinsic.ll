; error: the intrinsic 'llvm.coro.frame' is not supported
define ptr @f() {
  %frame = call ptr @llvm.coro.frame()
  ret ptr %frame
}
