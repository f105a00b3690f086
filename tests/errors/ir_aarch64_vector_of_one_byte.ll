; lathe: compile --target aarch64 --emit asm
; error: a vector of one s8 cannot be passed or returned
define void @f(<1 x i8> %x) {
  ret void
}
