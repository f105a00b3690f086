; error: in function 'f': the calling convention win64cc is not supported
define win64cc void @f() {
  ret void
}
