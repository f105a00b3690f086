; An output of an empty asm is the input that shares its register.

define i64 @tied(i64 %x, i32 %y) {
  %pair = call { i32, i64, i64 } asm sideeffect " # $0\0A/* nothing */", "=r,=r,=&r,1,0,~{memory}"(i64 %x, i32 %y)
  %narrow = extractvalue { i32, i64, i64 } %pair, 0
  %wide = extractvalue { i32, i64, i64 } %pair, 1
  %widened = zext i32 %narrow to i64
  %result = sub i64 %wide, %widened
  ret i64 %result
}

define i64 @alternatives(i64 %x) {
  %once = call i64 asm "", "=r|r,0"(i64 %x)
  %twice = call i64 asm "", "=r|m,0|0"(i64 %once)
  ret i64 %twice
}

define i64 @throughMemory(i64 %x) {
  %kept = alloca i64
  %written = alloca i64
  store i64 100, ptr %kept
  call void asm sideeffect "", "=*m,=*r,*m,1"(ptr elementtype(i64) %kept, ptr elementtype(i64) %written, ptr elementtype(i64) %kept, i64 %x)
  %a = load i64, ptr %kept
  %b = load i64, ptr %written
  %result = add i64 %a, %b
  ret i64 %result
}

define i64 @fallsThrough(i64 %x) {
entry:
  callbr void asm "", "!i"() to label %next [label %elsewhere]
next:
  ret i64 %x
elsewhere:
  ret i64 0
}

define i32 @main() {
  %got1 = call i64 @tied(i64 10, i32 3)
  call void @expect(i64 %got1, i64 7)
  %got2 = call i64 @alternatives(i64 8)
  call void @expect(i64 %got2, i64 8)
  %got3 = call i64 @throughMemory(i64 4)
  call void @expect(i64 %got3, i64 104)
  %got4 = call i64 @fallsThrough(i64 6)
  call void @expect(i64 %got4, i64 6)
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
