; error: in function 'f': at 'invoke void @g()': exception handling with funclets, as on Windows, is not supported
declare void @g()
declare i32 @__CxxFrameHandler3(...)

define void @f() personality ptr @__CxxFrameHandler3 {
  invoke void @g() to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller
done:
  ret void
}
