#define HALF(x) ((x) % 2)
float broken(float x) { return x.y; }
