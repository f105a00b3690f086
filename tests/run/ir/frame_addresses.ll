; A function finds its caller's frame, stack pointer and return address, and its thread's block.
; prints: 1 1 1 1

@format = private constant [13 x i8] c"%d %d %d %d\0A\00"
declare i32 @printf(ptr, ...)
declare i64 @pthread_self()

define internal void @inspect(ptr %callersFrame, ptr %callersStack) noinline {
  %frame = call ptr @llvm.frameaddress.p0(i32 1)
  %isFrame = icmp eq ptr %frame, %callersFrame
  %stack = call ptr @llvm.eh.dwarf.cfa(i32 0)
  %isStack = icmp eq ptr %stack, %callersStack

  %return = call ptr @llvm.returnaddress(i32 0)
  %cell = call ptr @llvm.addressofreturnaddress.p0()
  %stored = load ptr, ptr %cell
  %isStored = icmp eq ptr %stored, %return
  %returnBits = ptrtoint ptr %return to i64
  %intoMain = sub i64 %returnBits, ptrtoint (ptr @main to i64)
  %isInMain = icmp ult i64 %intoMain, 256
  %isReturn = and i1 %isStored, %isInMain

  ; glibc keeps a thread's descriptor at the thread pointer, or just below it.
  %thread = call ptr @llvm.thread.pointer.p0()
  %threadBits = ptrtoint ptr %thread to i64
  %self = call i64 @pthread_self()
  %aboveSelf = sub i64 %threadBits, %self
  %isThread = icmp ult i64 %aboveSelf, 4096

  call void @llvm.clear_cache(ptr @main, ptr %return)
  %a = zext i1 %isFrame to i32
  %b = zext i1 %isStack to i32
  %c = zext i1 %isReturn to i32
  %d = zext i1 %isThread to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c, i32 %d)
  ret void
}

define i32 @main() {
  %frame = call ptr @llvm.frameaddress.p0(i32 0)
  %stack = call ptr @llvm.stacksave.p0()
  call void @inspect(ptr %frame, ptr %stack)
  ret i32 0
}
