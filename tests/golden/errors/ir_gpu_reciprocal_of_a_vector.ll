; lathe: compile --emit asm --target gfx1100
; error: llvm.amdgcn.rcp
target triple = "amdgcn-amd-amdhsa"

define <2 x float> @f(<2 x float> %x) {
  %reciprocal = call <2 x float> @llvm.amdgcn.rcp(<2 x float> %x)
  ret <2 x float> %reciprocal
}
