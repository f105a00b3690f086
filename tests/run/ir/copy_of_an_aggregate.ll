; `llvm.ssa.copy` takes any type.

define i32 @main() {
  %pair = call { i32, i32 } @llvm.ssa.copy({ i32, i32 } { i32 1, i32 0 })
  %second = extractvalue { i32, i32 } %pair, 1
  ret i32 %second
}
