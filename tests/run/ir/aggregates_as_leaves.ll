; Nested structures and arrays keep their members through every instruction that moves a value.

%inner = type { i8, double }
%outer = type { i16, [2 x %inner], {}, <{ i8, i32 }> }

@stored = global %outer { i16 1, [2 x %inner] [%inner { i8 2, double 3.0 }, %inner { i8 4, double 5.0 }], {} zeroinitializer, <{ i8, i32 }> <{ i8 6, i32 7 }> }

define i64 @digits(%outer %value) {
  %second = extractvalue %outer %value, 1, 1
  %real = extractvalue %inner %second, 1
  %tens = fptosi double %real to i64
  %packed = extractvalue %outer %value, 3, 1
  %ones = zext i32 %packed to i64
  %scaled = mul i64 %tens, 10
  %sum = add i64 %scaled, %ones
  ret i64 %sum
}

define %outer @choose(i1 %first, i1 %blank) {
entry:
  %loaded = load %outer, ptr @stored
  br i1 %first, label %join, label %change
change:
  %changed = insertvalue %outer %loaded, %inner { i8 0, double 8.0 }, 1, 1
  br label %join
join:
  %either = phi %outer [ %loaded, %entry ], [ %changed, %change ]
  %picked = select i1 %blank, %outer zeroinitializer, %outer %either
  %frozen = freeze %outer %picked
  ret %outer %frozen
}

; The first insertion has two users, so neither may change it.
define i64 @sharedInsertion(i64 %x) {
  %base = insertvalue [2 x i64] [i64 1, i64 2], i64 %x, 0
  %other = insertvalue [2 x i64] %base, i64 100, 0
  %kept = extractvalue [2 x i64] %base, 0
  %new = extractvalue [2 x i64] %other, 0
  %sum = add i64 %kept, %new
  ret i64 %sum
}

define i32 @main() {
  %plain = call %outer @choose(i1 true, i1 false)
  %got1 = call i64 @digits(%outer %plain)
  call void @expect(i64 %got1, i64 57)
  %blank = call %outer @choose(i1 true, i1 true)
  %got2 = call i64 @digits(%outer %blank)
  call void @expect(i64 %got2, i64 0)
  %changed = call %outer @choose(i1 false, i1 false)
  store %outer %changed, ptr @stored
  %reloaded = load %outer, ptr @stored
  %got3 = call i64 @digits(%outer %reloaded)
  call void @expect(i64 %got3, i64 87)
  %unaligned = load i32, ptr getelementptr (i8, ptr @stored, i64 41), align 1
  %got4 = zext i32 %unaligned to i64
  call void @expect(i64 %got4, i64 7)
  %got5 = call i64 @sharedInsertion(i64 5)
  call void @expect(i64 %got5, i64 105)
  ret i32 0
}

@mismatch = private constant [20 x i8] c"got %lld, want %lld\00"
declare void @errx(i32, ptr, ...)
define internal void @expect(i64 %got, i64 %want) {
  %ok = icmp eq i64 %got, %want
  br i1 %ok, label %pass, label %fail
fail:
  call void (i32, ptr, ...) @errx(i32 1, ptr @mismatch, i64 %got, i64 %want)
  unreachable
pass:
  ret void
}
