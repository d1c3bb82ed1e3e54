/* Runs an exported model on the rows of rows.h, on an AVR under simavr or on a Cortex-M4 under QEMU. It prints a line
 * for each row: "=", then the bytes of the results and of the flag for extrapolating, in hexadecimal.
 *
 * rows.h defines `real`, `rows`, RESULTS and PREDICT(inputs, results). */
#include <math.h>

#define EVINET_DECLARATIONS_ONLY
#include "model.c"
#include "rows.h"

static void put(char letter);

static void put_real(real value) {
  const unsigned char* bytes = (const unsigned char*)&value;
  for (unsigned at = 0; at < 2 * sizeof value; ++at) put("0123456789abcdef"[(bytes[at / 2] >> (at % 2 ? 0 : 4)) & 15]);
}

static __attribute__((noinline)) void predict_rows(void) {
  for (unsigned row = 0; row < sizeof rows / sizeof *rows; ++row) {
    real results[RESULTS];
    PREDICT(rows[row], results);
    put('=');
    for (int k = 0; k < RESULTS; ++k) put_real(results[k]);
    put_real((real)evinet_extrapolating(rows[row]));
    put('\n');
  }
}

#ifdef __AVR__
#include <avr/io.h>

static void put(char letter) {
  while (!(UCSR0A & (1 << UDRE0))) continue;
  UDR0 = letter;
}

int main(void) {
  UCSR0B = 1 << TXEN0;
  predict_rows();
  SMCR = 1 << SE;
  __asm__ volatile("cli\n sleep"); /* simavr takes that for the end. */
  return 0;
}
#else
static void semihost(int call, const void* argument) {
  register int r0 __asm__("r0") = call;
  register const void* r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

static void put(char letter) { semihost(3, &letter); }

void reset(void) {
  *(volatile unsigned*)0xE000ED88 = 0xFU << 20; /* Turns the FPU on. */
  __asm__ volatile("dsb\n isb");
  predict_rows();
  semihost(0x18, (const void*)0x20026); /* A normal exit. */
}

__attribute__((section(".vectors"))) const struct {
  unsigned stack;
  void (*start)(void);
} vectors = {0x20010000, reset};
#endif
