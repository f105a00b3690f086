; error: in function 'f': in inline asm: invalid instruction mnemonic
define void @f() {
  call void asm sideeffect "no_such_instruction", ""()
  ret void
}
