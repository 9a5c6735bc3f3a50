/* Helpers for OpenCL C 1.2. emit/helpers.c explains the sections and the PNT_ words. */

//: abs.float
PNT_INLINE PNT_TYPE PNT_NAME(PNT_TYPE a) { return fabs(a); }

//: nearbyint
PNT_INLINE PNT_TYPE PNT_NAME(PNT_TYPE a) { return rint(a); }

//: lrint
PNT_INLINE long PNT_NAME(PNT_TYPE a) { return (long)rint(a); }

//: lround
PNT_INLINE long PNT_NAME(PNT_TYPE a) { return (long)round(a); }

//: popcount clz
PNT_INLINE int PNT_NAME(PNT_BITS a) { return (int)PNT_BUILTIN(a); }

//: ctz
PNT_INLINE int PNT_NAME(PNT_BITS a) { return (int)popcount(~a & (a - 1)); }

//: atomicAdd.integer atomicSub.integer atomicExch.integer atomicMin.i32 atomicMin.u32 atomicMax.i32 atomicMax.u32
PNT_INLINE PNT_TYPE PNT_NAME(PNT_SPACE volatile PNT_TYPE *p, PNT_TYPE value) { return PNT_ATOM_PNT_OP(p, value); }

//: atomicAnd.i32 atomicAnd.u32 atomicOr.i32 atomicOr.u32 atomicXor.i32 atomicXor.u32
PNT_INLINE PNT_TYPE PNT_NAME(PNT_SPACE volatile PNT_TYPE *p, PNT_TYPE value) { return atomic_PNT_OP(p, value); }

//: atomicAdd atomicSub atomicExch atomicMin atomicMax atomicAnd atomicOr atomicXor
PNT_INLINE PNT_TYPE PNT_NAME(PNT_SPACE volatile PNT_TYPE *p, PNT_TYPE value) {
  PNT_SPACE volatile PNT_BITS *bits = (PNT_SPACE volatile PNT_BITS *)p;
  for (PNT_BITS seen = PNT_ATOM_add(bits, (PNT_BITS)0);;) {
    PNT_TYPE old = as_PNT_TYPE(seen);
    PNT_BITS found = PNT_ATOM_cmpxchg(bits, seen, as_PNT_BITS(PNT_RESULT));
    if (found == seen) return old;
    seen = found;
  }
}

//: atomicCAS
PNT_INLINE PNT_TYPE PNT_NAME(PNT_SPACE volatile PNT_TYPE *p, PNT_TYPE old, PNT_TYPE value) {
  return as_PNT_TYPE(PNT_ATOM_cmpxchg((PNT_SPACE volatile PNT_BITS *)p, as_PNT_BITS(old), as_PNT_BITS(value)));
}

//: sync_lanes
PNT_INLINE void PNT_NAME(int width) {}
