; prints: 3.0 0 33
@format = private constant [12 x i8] c"%.1f %d %d\0A\00"
declare i32 @printf(ptr, ...)
declare double @sqrt(double)
declare ptr @__errno_location()

define i32 @error_of(double %x, ptr %root) noinline {
  %errno = call ptr @__errno_location()
  store i32 0, ptr %errno
  %y = call double @sqrt(double %x)
  %error = load i32, ptr %errno
  store double %y, ptr %root
  ret i32 %error
}

define i32 @main() {
  %root = alloca double
  %negative = call i32 @error_of(double -1.0, ptr %root)
  %positive = call i32 @error_of(double 9.0, ptr %root)
  %three = load double, ptr %root
  call i32 (ptr, ...) @printf(ptr @format, double %three, i32 %positive, i32 %negative)
  ret i32 0
}
