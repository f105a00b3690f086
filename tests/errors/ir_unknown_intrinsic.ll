; error: the intrinsic 'llvm.readcyclecounter' is not supported
define i64 @f() {
  %now = call i64 @llvm.readcyclecounter()
  ret i64 %now
}
