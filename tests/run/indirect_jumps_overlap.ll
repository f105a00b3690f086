; Two indirect jumps have the same targets and a third shares some. %empty does nothing but lead to
; %last, and must still be told from it.
; prints: 11 21 7 12 22 7 23 33 7

@labels = constant [4 x ptr] [ptr blockaddress(@f, %first), ptr blockaddress(@f, %last),
                              ptr blockaddress(@f, %empty), ptr blockaddress(@f, %own)]
@format = constant [28 x i8] c"%d %d %d %d %d %d %d %d %d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @f(i32 %origin, i64 %index) {
entry:
  %cell = getelementptr ptr, ptr @labels, i64 %index
  %label = load ptr, ptr %cell
  switch i32 %origin, label %three [ i32 1, label %one
                                     i32 2, label %two ]
one:
  indirectbr ptr %label, [label %first, label %empty, label %last]
two:
  indirectbr ptr %label, [label %last, label %first, label %empty]
three:
  %local = add i32 %origin, 30
  indirectbr ptr %label, [label %empty, label %last, label %own]
own:
  ret i32 %local
first:
  %early = phi i32 [ 11, %one ], [ 12, %two ]
  ret i32 %early
empty:
  br label %last
last:
  %late = phi i32 [ 21, %one ], [ 22, %two ], [ 23, %three ], [ 7, %empty ]
  ret i32 %late
}

define i32 @main() {
  %a = call i32 @f(i32 1, i64 0)
  %b = call i32 @f(i32 1, i64 1)
  %c = call i32 @f(i32 1, i64 2)
  %d = call i32 @f(i32 2, i64 0)
  %e = call i32 @f(i32 2, i64 1)
  %f = call i32 @f(i32 2, i64 2)
  %g = call i32 @f(i32 3, i64 1)
  %h = call i32 @f(i32 3, i64 3)
  %i = call i32 @f(i32 3, i64 2)
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g,
                              i32 %h, i32 %i)
  ret i32 0
}
