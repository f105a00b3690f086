; error: in function 'f': at '%address = call ptr @llvm.threadlocal.address.p0(ptr @counter)'
; error: 'counter' is thread-local, which is not supported
@counter = external thread_local global i32

define ptr @f() {
  %address = call ptr @llvm.threadlocal.address.p0(ptr @counter)
  ret ptr %address
}
