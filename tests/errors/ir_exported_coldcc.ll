; error: in function 'f': a coldcc function that other modules can call is not supported
define coldcc void @f() {
  ret void
}
