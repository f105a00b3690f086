; error: in inline asm: hello
define void @f() {
  call void asm sideeffect ".print \22hello\22", ""()
  ret void
}
