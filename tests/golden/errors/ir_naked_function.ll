; error: in function 'f': the attribute naked is not supported
define void @f() naked {
  unreachable
}
