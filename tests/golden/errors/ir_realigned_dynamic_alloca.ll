; error: a function that realigns its stack cannot also allocate on it at run time
declare void @g(ptr)

define void @f(i64 %size) "stackrealign" {
  %buffer = alloca i8, i64 %size
  call void @g(ptr %buffer)
  ret void
}
