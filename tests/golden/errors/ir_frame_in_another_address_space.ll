; error: frames and threads are in address space 0
define ptr addrspace(1) @f() {
  %frame = call ptr addrspace(1) @llvm.frameaddress.p1(i32 0)
  ret ptr addrspace(1) %frame
}
