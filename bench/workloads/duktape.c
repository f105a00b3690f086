// A JavaScript interpreter (Debian: duktape-dev): huge switches, setjmp, varargs, unions.
#include "/usr/share/duktape/duktape.c"

#include <stdio.h>

static const char script[] =
    "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }"
    "var sum = fib(25), words = {}, list = [];"
    "for (var i = 0; i < 20000; i++) {"
    "  var key = 'k' + (i * 7919 % 1013);"
    "  words[key] = (words[key] || 0) + i;"
    "  list.push(i * 2654435761 % 10007);"
    "  try { if (i % 97 == 0) null.x; } catch (e) { sum += e.name.length; }"
    "}"
    "list.sort(function (a, b) { return a - b; });"
    "var text = JSON.stringify(words);"
    "[sum, list[12345], text.replace(/k(\\d+)/g, '$1').length,"
    " JSON.parse(text).k5, Math.sqrt(sum).toFixed(6)].join(' ');";

int main(void) {
  duk_context* ctx = duk_create_heap_default();
  int failed = duk_peval_string(ctx, script);
  puts(duk_safe_to_string(ctx, -1));
  duk_destroy_heap(ctx);
  return failed;
}
