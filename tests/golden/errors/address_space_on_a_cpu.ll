; error: address space 3 is not supported on a CPU

define void @f(ptr addrspace(3) %to) {
  store <4 x i32> zeroinitializer, ptr addrspace(3) %to
  ret void
}
