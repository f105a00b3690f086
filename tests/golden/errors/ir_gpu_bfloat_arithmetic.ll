; lathe: compile --emit asm --target gfx950
; error: 'llvm.amdgcn.raw.ptr.buffer.atomic.fadd' of a bfloat is not supported
target triple = "amdgcn-amd-amdhsa"

define <2 x bfloat> @f(ptr addrspace(8) %buffer, <2 x bfloat> %term) {
  %old = call <2 x bfloat> @llvm.amdgcn.raw.ptr.buffer.atomic.fadd(<2 x bfloat> %term, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  ret <2 x bfloat> %old
}
