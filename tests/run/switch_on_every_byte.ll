; A table that has every value of its type starts at 0, though the cases are signed.
define internal i32 @pick(i8 %x) noinline {
  switch i8 %x, label %other [
    i8 -128, label %case0
    i8 -120, label %case1
    i8 -112, label %case2
    i8 -104, label %case3
    i8 -96, label %case0
    i8 -88, label %case1
    i8 -80, label %case2
    i8 -72, label %case3
    i8 -64, label %case0
    i8 -56, label %case1
    i8 -48, label %case2
    i8 -40, label %case3
    i8 -32, label %case0
    i8 -24, label %case1
    i8 -16, label %case2
    i8 -8, label %case3
    i8 0, label %case0
    i8 8, label %case1
    i8 16, label %case2
    i8 24, label %case3
    i8 32, label %case0
    i8 40, label %case1
    i8 48, label %case2
    i8 56, label %case3
    i8 64, label %case0
    i8 72, label %case1
    i8 80, label %case2
    i8 88, label %case3
    i8 96, label %case0
    i8 104, label %case1
    i8 112, label %case2
    i8 127, label %case3
  ]
case0:
  ret i32 1
case1:
  ret i32 2
case2:
  ret i32 3
case3:
  ret i32 4
other:
  ret i32 0
}

define i32 @main() {
entry:
  br label %loop
loop:
  %number = phi i32 [-128, %entry], [%next, %loop]
  %sum = phi i32 [0, %entry], [%more, %loop]
  %byte = trunc i32 %number to i8
  %picked = call i32 @pick(i8 %byte)
  %weighted = mul i32 %picked, %number
  %more = add i32 %sum, %weighted
  %next = add i32 %number, 1
  %again = icmp slt i32 %next, 128
  br i1 %again, label %loop, label %done
done:
  %is_wrong = icmp ne i32 %more, 28
  %status = zext i1 %is_wrong to i32
  ret i32 %status
}
