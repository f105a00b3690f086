; lathe: compile --emit asm --target gfx942
; error: gfx942 has no permlane64
target triple = "amdgcn-amd-amdhsa"

define i32 @f(i32 %x) {
  %swapped = call i32 @llvm.amdgcn.permlane64(i32 %x)
  ret i32 %swapped
}
