; lathe: compile --target arm64-apple-macosx --emit asm
; error: an array of vectors of 32 bits or fewer cannot be passed in Apple's convention
define void @f([2 x <2 x i8>] %x) {
  ret void
}
