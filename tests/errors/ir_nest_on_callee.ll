; error: at 'call void @g(ptr null)': the attribute nest is not supported
declare void @g(ptr nest)

define void @f() {
  call void @g(ptr null)
  ret void
}
