/* The preprocessor: every file of corpus/ against the C compiler's, then what is Pantile's own, then the errors. */
#include "base/text.h"
#include "front/token.h"

#include <float.h>
#include <glob.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define CORPUS TEST_DIR "/corpus"

static pnt_ctx context;
static char warnings[4096];

static void keep_warning(pnt_log_level level, const char *message, void *user) {
  (void)level, (void)user;
  snprintf(warnings + strlen(warnings), sizeof warnings - strlen(warnings), "%s\n", message);
}

typedef struct job {
  pnt_front_input input;
  pnt_tokens tokens;
  const char *text;
} job;

/* Spells the tokens with a space after each but the last. */
static void run_job(pnt_ctx *ctx, void *data) {
  job *j = data;
  j->tokens = pnt_preprocess(ctx, &j->input);
  pnt_text text = {.ctx = ctx};
  for (const pnt_token *token = j->tokens.items; token->kind != PNT_TOKEN_END; ++token)
    pnt_text_printf(&text, "%s%s", text.length ? " " : "", token->kind == PNT_TOKEN_PRAGMA_END ? "#end" : token->text);
  j->text = pnt_text_string(&text);
}

static job preprocess(pnt_front_input input) {
  job j = {.input = input};
  context.error_count = 0;
  context.errors = NULL;
  warnings[0] = '\0';
  if (pnt_ctx_run(&context, run_job, &j) != PNT_OK) j.text = pnt_last_error();
  return j;
}

static const char *output_of(const char *text) {
  return preprocess((pnt_front_input){.path = "k.okl", .text = text}).text;
}

static void assert_starts(const char *text, const char *start) {
  if (strncmp(text, start, strlen(start)) != 0) fail_msg("expected\n%s\nbut got\n%.600s", start, text);
}

static void assert_holds(const char *text, const char *part) {
  if (!strstr(text, part)) fail_msg("expected\n%s\nin\n%.600s", part, text);
}

static const char *repeated(const char *piece, int count) {
  pnt_text text = {.ctx = &context};
  for (int i = 0; i < count; ++i) pnt_text_put(&text, piece);
  return pnt_text_string(&text);
}

/* ---- Against the C compiler ---- */

static const char *compiler_output(const char *path) {
  char command[4096], piece[4096];
  snprintf(command, sizeof command, "'%s' -E -P -w -undef -std=gnu2x -x c -I '%s/headers' '%s'", C_COMPILER, CORPUS,
           path);
  FILE *pipe = popen(command, "r");
  assert_non_null(pipe);
  pnt_text text = {.ctx = &context};
  while (fgets(piece, sizeof piece, pipe)) pnt_text_put(&text, piece);
  assert_int_equal(pclose(pipe), 0);
  return pnt_text_string(&text);
}

static void corpus_matches_the_c_compiler(void **state) {
  (void)state;
  glob_t files;
  assert_int_equal(glob(CORPUS "/*.okl", 0, NULL, &files), 0);
  for (size_t i = 0; i < files.gl_pathc; ++i) {
    const char *path = files.gl_pathv[i], *folders[] = {CORPUS "/headers", NULL};
    job ours = preprocess((pnt_front_input){.path = path, .include_dirs = folders});
    if (context.error_count) fail_msg("%s", ours.text);
    job theirs = preprocess((pnt_front_input){.path = path, .text = compiler_output(path)});
    assert_true(theirs.tokens.count > 1);
    for (int t = 0; t < ours.tokens.count && t < theirs.tokens.count; ++t) {
      const pnt_token *token = &ours.tokens.items[t];
      if (strcmp(token->text, theirs.tokens.items[t].text) != 0)
        fail_msg("%s", pnt_loc_describe(&context, token->loc, token->text, theirs.tokens.items[t].text));
    }
  }
  globfree(&files);
}

/* ---- Pantile's own ---- */

static void options_define_and_include(void **state) {
  (void)state;
  const char *defines[] = {"A", "B=", "C=x=y", "F(u,v)=u*v", "T=unsigned long", "G=(1)", NULL};
  const char *includes[] = {"once.h", CORPUS "/headers/guarded.h", "math.h", NULL};
  const char *folders[] = {"/nowhere", CORPUS "/headers/", NULL};
  pnt_front_input input = {"k.okl", "A B C F(1,2) T G OCCA_USING_GPU", defines, folders, includes, .is_gpu = true};
  assert_string_equal(preprocess(input).text, "once guarded repeated 1 1 x = y 1 * 2 unsigned long ( 1 ) 1");
  assert_string_equal(output_of("OCCA_USING_GPU __OCCA__ __OKL__ __PANTILE__ a and not b or c"),
                      "OCCA_USING_GPU 1 1 1 a && ! b || c");

  static const char *const wrong[] = {"", "=3", "1A=2", "A-B=1", "F(x=1"};
  for (int i = 0; i < PNT_COUNT(wrong); ++i)
    assert_starts(preprocess((pnt_front_input){.text = "", .defines = (const char *[]){wrong[i], NULL}}).text,
                  "<defines>:1:");
  assert_holds(preprocess((pnt_front_input){.text = "", .includes = (const char *[]){"absent.h", NULL}}).text,
               "absent.h");
  assert_starts(preprocess((pnt_front_input){.path = "absent.okl"}).text, "cannot read absent.okl");
}

static void pragmas_reach_the_parser(void **state) {
  (void)state;
  assert_string_equal(output_of("#define N 4\n#pragma unroll N / 2\n#pragma omp simd\n#pragma nounroll\nfor"),
                      "#pragma unroll 4 / 2 #end #pragma nounroll #end for");
  assert_string_equal(output_of("#define P(x) _Pragma(#x)\n#define SAME(x) x\n#define N 4\nSAME(a P(unroll N) b)"),
                      "a #pragma unroll 4 #end b");
  assert_string_equal(output_of("#define SAME(x) x\nSAME(a\n#pragma GCC unroll 2\nb)"), "a #pragma unroll 2 #end b");
  assert_string_equal(output_of("#pragma occa attributes @outer(0)\n"), "#pragma occa attributes @ outer ( 0 ) #end");
  assert_string_equal(output_of("@directive(\"#define S \\\"s\\\"\") S @ directive(\"#pragma unroll\") for"),
                      "\"s\" #pragma unroll #end for");
}

static void only_a_different_definition_warns(void **state) {
  (void)state;
  assert_string_equal(output_of("#define A(x) x\n#define A(x)  x\nM_PI_2\n#define M_PI_2 2\n#define NAN 0\nM_PI_2 NAN"),
                      "1.57079632679489661923 2 0");
  assert_string_equal(warnings, "");
  assert_string_equal(output_of("#define A 1\n#define A 2\nA\n#undef INT_MAX\nINT_MAX"), "2 INT_MAX");
  assert_starts(warnings, "k.okl:2:9: warning: the macro 'A' is redefined; it was defined at k.okl:1");
  assert_string_equal(output_of("#warning it's old\nx"), "x");
  assert_starts(warnings, "k.okl:1:2: warning: #warning it's old");
}

static const ir_expr *constant_of(const char *text) {
  job j = preprocess((pnt_front_input){.path = "k.okl", .text = text});
  assert_int_equal(j.tokens.count, 2);
  return pnt_token_constant(&context, &j.tokens.items[0]);
}

#define KIND_OF(x)                                                                                                     \
  _Generic((x), int                                                                                                    \
           : IR_I32, unsigned                                                                                          \
           : IR_U32, long                                                                                              \
           : IR_I64, long long                                                                                         \
           : IR_I64, float                                                                                             \
           : IR_F32, double                                                                                            \
           : IR_F64, default                                                                                           \
           : IR_U64)
#define ROW(x)                                                                                                         \
  { #x, KIND_OF(x), (long double)(x) }

/* The compiler of this file is the reference. */
static void constants_have_the_values_and_types_of_c(void **state) {
  (void)state;
  /* clang-format off */
  const struct { const char *text; ir_type_kind kind; long double value; } rows[] = {
      ROW(0), ROW(017), ROW(2147483647), ROW(2147483648), ROW(0x80000000), ROW(0x100000000), ROW(4294967296u),
      ROW(1U), ROW(1L), ROW(1LLU), ROW(1uL), ROW(0x8000000000000000), ROW(0xEf), ROW(1.), ROW(.1f), ROW(09.5), ROW(1e3),
      ROW(0x1.8p-1F), ROW(1.00000005960464478f), ROW(1e-320), ROW('a'), ROW('\0'), ROW('\t'), ROW('\x7f'), ROW('"'),
      ROW(M_E), ROW(M_LOG2E), ROW(M_LOG10E), ROW(M_LN2), ROW(M_LN10), ROW(M_PI), ROW(M_PI_2), ROW(M_PI_4), ROW(M_1_PI),
      ROW(M_2_PI), ROW(M_2_SQRTPI), ROW(M_SQRT2), ROW(M_SQRT1_2), ROW(FLT_EPSILON), ROW(FLT_MIN), ROW(FLT_TRUE_MIN),
      ROW(FLT_MAX), ROW(DBL_EPSILON), ROW(DBL_MIN), ROW(DBL_TRUE_MIN), ROW(DBL_MAX), ROW(DBL_MANT_DIG), ROW(UCHAR_MAX),
      ROW(SHRT_MAX), ROW(INT_MAX), ROW(UINT_MAX), ROW(LLONG_MAX), ROW(ULONG_MAX), ROW(UINT16_MAX), ROW(UINT32_MAX),
      ROW(SIZE_MAX), ROW(INT8_C(1)), ROW(UINT32_C(1)), ROW(INT64_C(1)), ROW(UINT64_C(1))};
  /* clang-format on */
  for (int i = 0; i < PNT_COUNT(rows); ++i) {
    const ir_expr *got = constant_of(rows[i].text);
    long double whole = got->type->kind == IR_U64 ? (long double)(uint64_t)got->integer : (long double)got->integer;
    if (got->type->kind != rows[i].kind || (got->kind == IR_FLOAT ? got->real : whole) != rows[i].value)
      fail_msg("%s", rows[i].text);
  }
  assert_int_equal(constant_of("'\\377'")->integer, -1);
  assert_string_equal(output_of("#include <stdint.h>\n#include <cmath>\n#include \"math.h\"\n"
                                "#if INT_MIN == -0x80000000 && INT64_MIN < 0 && true && !false\nyes\n#endif"),
                      "yes");
  job string = preprocess((pnt_front_input){.text = "\"a\\n\\101\\x42\\u00e9\\\\\\\"\""});
  assert_string_equal(pnt_token_string(&context, &string.tokens.items[0]), "a\nAB\xC3\xA9\\\"");
}

static void read_constant(pnt_ctx *ctx, void *token) { pnt_token_constant(ctx, token); }

static void wrong_constants_are_explained(void **state) {
  (void)state;
  static const char *const rows[][2] = {{"09", "octal"},       {"0b12", "binary"},
                                        {"0x", "no digits"},   {"1f", "suffix 'f'"},
                                        {"1lL", "suffix"},     {"1.0ff", "suffix 'ff'"},
                                        {"1.2.3", "suffix"},   {"1e+", "exponent"},
                                        {"0x1.8", "exponent"}, {"18446744073709551616", "too large"},
                                        {"''", "empty"},       {"'ab'", "more than one"},
                                        {"'\\x100'", "escape"}};
  for (int i = 0; i < PNT_COUNT(rows); ++i) {
    job j = preprocess((pnt_front_input){.path = "k.okl", .text = rows[i][0]});
    assert_int_equal(pnt_ctx_run(&context, read_constant, j.tokens.items), PNT_ERROR_SOURCE);
    assert_starts(pnt_last_error(), "k.okl:1:1: error: ");
    assert_holds(pnt_last_error(), rows[i][1]);
  }
}

/* ---- Encodings ---- */

static const char *output_of_file(const char *bytes, size_t size) {
  char path[] = "preprocessor-XXXXXX";
  int file = mkstemp(path);
  assert_int_equal(write(file, bytes, size), size);
  close(file);
  const char *text = preprocess((pnt_front_input){.path = path}).text;
  unlink(path);
  return text;
}

static void files_from_any_editor_work(void **state) {
  (void)state;
  assert_string_equal(output_of("\xEF\xBB\xBF#define A \\\r\n 1\r\n// \xE9t\xE9\r\nA /* \xCE\xB1 */ __LINE__"), "1 4");
  assert_string_equal(output_of("#define A \\ \n 1\rA __LINE__ // end"), "1 3");
  assert_string_equal(output_of("#if 1\na\n#endif"), "a");
  assert_string_equal(output_of_file("", 0), "");
  assert_holds(output_of_file("\xFF\xFEi\0n\0", 6), "UTF-16");
  assert_holds(output_of_file("\0i\0n\0t", 6), "UTF-16");
  assert_holds(output_of_file("int a;\nb\0", 9), ":2:2: error: the file holds a NUL byte");
}

/* ---- Errors ---- */

static void errors_are_located(void **state) {
  (void)state;
  static const char *const rows[][2] = {
      {"a\n  /* b", "2:3: error: unterminated comment"},
      {"a = \"b;\nc", "1:5: error: unterminated string"},
      {"a = b \xE2\x88\x92 c;", "1:7: error: minus sign (U+2212) in the source: write -"},
      {"f(\xE2\x80\x9Cs\xE2\x80\x9D)", "1:3: error: typographic quote (U+201C)"},
      {"int\xC2\xA0z;", "1:4: error: no-break space"},
      {"int \xCE\xB1;", "1:5: error: the character U+03B1"},
      {"int \xE9;", "1:5: error: stray byte 0xE9"},
      {"a \x96 b", "1:3: error: en dash (U+2013)"},
      {"#include \xE2\x80\x9Cs.h\xE2\x80\x9D", "1:10: error: typographic quote (U+201C)"},
      {"#if 2 \xE2\x89\xA4 3\n#endif", "1:7: error: less-or-equal sign"},
      {"#define\xC2\xA0N 1", "1:8: error: no-break space"},
      {"#define N\xE2\x80\x8BX 1", "1:10: error: zero-width space"},
      {"#if 0\n\xC2\xA0 \xC2\xA0#else\nx\n#endif", "2:1: error: no-break space"},
      {"#if 0\n#\xA0 else\nx\n#endif", "2:2: error: no-break space"},
      {"#if 0\n#elif 1 \xE2\x88\x92 1\n#endif", "2:9: error: minus sign"},
      {"#defin A", "1:2: error: unknown directive '#defin'"},
      {"#error too \"old\"", "1:2: error: #error too \"old\""},
      {"#define", "1:2: error: expected a macro name"},
      {"#ifdef 3\n#endif", "1:8: error: expected a macro name"},
      {"#define F(a, a)", "1:14: error: duplicate macro parameter"},
      {"#define F(a,) a", "1:13: error: expected the name"},
      {"#define F(a b)", "1:13: error: expected ',' or ')'"},
      {"#define F(..., a)", "1:14: error: expected ')'"},
      {"#define F(a", "1:10: error: missing ')'"},
      {"#define F(a) #b", "1:14: error: '#' must be"},
      {"#define F(a) a ##", "1:16: error: '##' needs"},
      {"#define F(a) __VA_ARGS__", "1:14: error: __VA_ARGS__ needs"},
      {"#define F(...) __VA_OPT__(a", "1:16: error: __VA_OPT__ must be"},
      {"#define F(a, b)\n F(1)", "2:2: error: the macro 'F' takes 2 arguments, but is given 1"},
      {"#define F()\nF(1)", "2:1: error: the macro 'F' takes 0 arguments, but is given 1"},
      {"#define F(a)\nx F(1;\n", "2:3: error: unterminated call of the macro 'F'"},
      {"#define F(a, b) a##b\nF(/, *)", "2:3: error: pasting '/' and '*'"},
      {"\n#if 1\n", "2:2: error: unterminated #if"},
      {"#if 0\n#if 1\n#endif", "1:2: error: unterminated #if"},
      {"#endif", "1:2: error: #endif without #if"},
      {"#if 1\n#else\n#elif 1\n#endif", "3:2: error: #elif after #else"},
      {"#if\n#endif", "1:2: error: expected a value"},
      {"#if (1\n#endif", "1:6: error: expected ')'"},
      {"#if 1 2\n#endif", "1:7: error: expected an operator"},
      {"#if 1 / 0\n#endif", "1:7: error: division by zero"},
      {"#if 1.5\n#endif", "1:5: error: floating-point"},
      {"#if sizeof(int)\n#endif", "1:5: error: undefined macro 'sizeof'"},
      {"#if defined(\n#endif", "1:5: error: 'defined' takes"},
      {"#include \"absent.h\"", "1:10: error: cannot find the file 'absent.h'"},
      {"#include <a.h", "1:10: error: expected a file name"},
      {"#line x", "1:2: error: #line takes"},
      {"#line 40\n#error", "40:2: error"},
      {"@directive(\"#if 1\")", "1:12: error: @directive cannot hold a conditional"},
  };
  for (int i = 0; i < PNT_COUNT(rows); ++i)
    assert_starts(output_of(rows[i][0]), pnt_format(&context, "k.okl:%s", rows[i][1]));
}

static const char *message_at(const char *text, const char *spelling) {
  const pnt_token *token = preprocess((pnt_front_input){.path = CORPUS "/k.okl", .text = text}).tokens.items;
  while (token->kind != PNT_TOKEN_END && strcmp(token->text, spelling) != 0) ++token;
  return pnt_loc_describe(&context, token->loc, "error", "here");
}

static void carets_point_at_the_token(void **state) {
  (void)state;
  assert_string_equal(message_at("\r\n\t/* \xC3\xA9\xE6\x97\xA5 */ x;\r\n", "x"),
                      CORPUS "/k.okl:2:11: error: here\n  \t/* \xC3\xA9\xE6\x97\xA5 */ x;\n  \t          ^");
  assert_string_equal(message_at("\xEF\xBB\xBF/*\xE9*/x", "x"), CORPUS "/k.okl:1:6: error: here\n  /*?*/x\n       ^");

  const char *message = message_at(pnt_format(&context, "%sx%s", repeated("a ", 5000), repeated(" b", 5000)), "x");
  const char *quoted = strchr(message, '\n'), *caret = strchr(quoted + 1, '\n');
  assert_holds(message, ":1:10001: error");
  assert_in_range(caret - quoted, 100, 200);
  assert_int_equal(quoted[strlen(caret) - 1], 'x');
}

static void notes_follow_macros_and_includes(void **state) {
  (void)state;
  const char *text = "#define INNER(v) body + v\n#define OUTER(v) INNER(v)\n OUTER(argument)";
  assert_string_equal(message_at(text, "body"),
                      CORPUS "/k.okl:3:2: error: here\n   OUTER(argument)\n   ^\n"                    //
                      CORPUS "/k.okl:2:18: note: in the macro 'OUTER'\n  #define OUTER(v) INNER(v)\n" //
                             "                   ^\n"                                                 //
                      CORPUS "/k.okl:1:18: note: in the macro 'INNER'\n  #define INNER(v) body + v\n" //
                             "                   ^");
  assert_string_equal(message_at(text, "argument"), CORPUS "/k.okl:3:8: error: here\n   OUTER(argument)\n         ^");
  const char *included = message_at("\n#include \"headers/guarded.h\"", "repeated");
  assert_starts(included, CORPUS "/headers/inner/repeated.h:1:1: error");
  assert_holds(included, "/headers/guarded.h:4:10: note: ");
  assert_holds(included, "/k.okl:2:10: note: ");
}

static void limits_give_errors(void **state) {
  (void)state;
  pnt_text doubling = {.ctx = &context};
  for (int i = 0; i < 60; ++i) pnt_text_printf(&doubling, "#define M%d M%d M%d\n", i, i + 1, i + 1);
  pnt_text_put(&doubling, "#define M60\nM0");
  assert_starts(output_of(doubling.chars), "k.okl:62:1: error: the source is too large");
  const char *calls = pnt_format(&context, "%sx%s", repeated("F(", 300), repeated(")", 300));
  assert_holds(output_of(pnt_format(&context, "#define F(a) a\n%s", calls)), "nested more than 200 deep");
  assert_holds(output_of(pnt_format(&context, "#define F(a) G(a)\n#define G(a) a##a\n%sx%s", repeated("F(", 60),
                                    repeated(")", 60))),
               "too large");
  assert_holds(output_of(pnt_format(&context, "#if %s", repeated("(-", 100000))), "nested too deeply");
  assert_holds(output_of_file("#include __FILE__", 17), "include itself?");
  assert_holds(output_of(repeated(";;;;;;;;;;", 200001)), "more than 2000000 tokens");
  assert_holds(output_of(pnt_format(&context, "#define S \"%s\"\n%s", repeated("long", 100000), repeated("S ", 1000))),
               "more than 2000000 tokens");
  const char *large = pnt_format(&context, "#include __FILE__\n%s", repeated("// a note\n", 100000));
  assert_holds(output_of_file(large, strlen(large)), "more than 64 MiB");
  pnt_text chain = {.ctx = &context};
  for (int i = 0; i < 1001; ++i) pnt_text_printf(&chain, "#define M%d M%d\n", i, i + 1);
  assert_string_equal(output_of(pnt_format(&context, "%sM1", chain.chars)), "M1001");
  assert_holds(output_of(pnt_format(&context, "%sM0", chain.chars)), "more than 1000 deep");
  assert_holds(output_of(repeated("#bad\n", 1000)), "too many errors");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(corpus_matches_the_c_compiler),
                                     cmocka_unit_test(options_define_and_include),
                                     cmocka_unit_test(pragmas_reach_the_parser),
                                     cmocka_unit_test(only_a_different_definition_warns),
                                     cmocka_unit_test(constants_have_the_values_and_types_of_c),
                                     cmocka_unit_test(wrong_constants_are_explained),
                                     cmocka_unit_test(files_from_any_editor_work),
                                     cmocka_unit_test(errors_are_located),
                                     cmocka_unit_test(carets_point_at_the_token),
                                     cmocka_unit_test(notes_follow_macros_and_includes),
                                     cmocka_unit_test(limits_give_errors)};
  pnt_log_set(keep_warning, NULL);
  int failed = cmocka_run_group_tests(tests, NULL, NULL);
  pnt_ctx_clear(&context);
  return failed;
}
