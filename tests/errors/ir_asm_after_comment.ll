; error: inline asm is supported only if it is empty or a comment
define void @f() {
  call void asm sideeffect "# a comment\0A/* another */ nop", ""()
  ret void
}
