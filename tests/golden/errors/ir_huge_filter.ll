; error: a filter lists more than 65535 types
declare i32 @personality(...)
define void @f(ptr %callee) personality ptr @personality {
  invoke void %callee() to label %done unwind label %pad
pad:
  landingpad { ptr, i32 } filter [4000000000 x ptr] zeroinitializer
  br label %done
done:
  ret void
}
