/* Helpers that every dialect spells alike. emit/helpers.c explains the sections and the PNT_ words. */

//: min
PNT_INLINE PNT_TYPE PNT_NAME(PNT_TYPE a, PNT_TYPE b) { return b < a ? b : a; }

//: max
PNT_INLINE PNT_TYPE PNT_NAME(PNT_TYPE a, PNT_TYPE b) { return a < b ? b : a; }

//: abs.integer
PNT_INLINE PNT_TYPE PNT_NAME(PNT_TYPE a) { return a < 0 ? (PNT_TYPE)(0 - (PNT_BITS)a) : a; }
