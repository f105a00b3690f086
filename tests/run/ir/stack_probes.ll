; Nothing reads or writes these buffers, so their pages are in memory only if the frame was probed.

declare i32 @mincore(ptr, i64, ptr)

; Whether the 32 pages of 4 KiB that follow the first boundary in `buffer` all are.
define i1 @isResident(ptr %buffer) {
  %flags = alloca <32 x i8>
  %past = getelementptr i8, ptr %buffer, i64 4095
  %start = call ptr @llvm.ptrmask(ptr %past, i64 -4096)
  call i32 @mincore(ptr %start, i64 131072, ptr %flags)
  %found = load <32 x i8>, ptr %flags
  %all = call i8 @llvm.vector.reduce.and(<32 x i8> %found)
  %bit = trunc i8 %all to i1
  ret i1 %bit
}

define i1 @dynamic(i64 %size) "probe-stack"="inline-asm" {
  %buffer = alloca i8, i64 %size
  %result = call i1 @isResident(ptr %buffer)
  ret i1 %result
}

define i32 @main() "probe-stack"="inline-asm" {
  %buffer = alloca [300000 x i8]
  %static = call i1 @isResident(ptr %buffer)
  %dynamic = call i1 @dynamic(i64 300000)
  %both = and i1 %static, %dynamic
  %status = select i1 %both, i32 0, i32 1
  ret i32 %status
}
