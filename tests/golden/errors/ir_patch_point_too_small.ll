; error: in function 'f': a site of 8 bytes is too small for 13
define void @f() {
  call void (i64, i32, ptr, i32, ...) @llvm.experimental.patchpoint.void(i64 1, i32 8, ptr inttoptr (i64 4096 to ptr), i32 0)
  ret void
}
