; lathe: compile --emit asm --target x86_64
; error: the constraint '{ah}' is not supported
define i8 @f() {
  %flags = call i8 asm "lahf", "={ah}"()
  ret i8 %flags
}
