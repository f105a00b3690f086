; error: in function 'f': calling convention 79 is not supported
define win64cc void @f() {
  ret void
}
