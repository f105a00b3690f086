; error: in function 'f': at 'invoke void @g()': exception handling is not supported
declare void @g()
declare i32 @personality(...)

define void @f() personality ptr @personality {
  invoke void @g() to label %done unwind label %thrown
done:
  ret void
thrown:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}
