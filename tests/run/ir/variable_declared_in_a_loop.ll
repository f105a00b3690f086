; A naive front end declares a variable where it meets it. That must not grow the stack each round.
define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %variable = alloca i32
  store i32 %i, ptr %variable
  %seen = load i32, ptr %variable
  %next = add i32 %seen, 1
  %again = icmp ult i32 %next, 2000000
  br i1 %again, label %loop, label %done
done:
  %status = sub i32 %next, 2000000
  ret i32 %status
}
