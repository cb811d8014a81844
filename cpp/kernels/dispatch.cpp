#include <cstdlib>
#include <stdexcept>
#include <string>
#include <xsimd/config/xsimd_cpuid.hpp>

#include "kernels/kernels.hpp"

namespace symcore {

// Each is kernels.cpp, compiled for one instruction set. They are constant data, so merely naming
// one runs none of its instructions.
namespace baseline {
extern const Kernels kernels;
}
#ifdef SYMCORE_X86
namespace avx2 {
extern const Kernels kernels;
}
namespace avx512 {
extern const Kernels kernels;
}
#endif

const std::vector<const Kernels*>& available_kernels() {
    static const std::vector<const Kernels*> available = [] {
        std::vector<const Kernels*> found;
#ifdef SYMCORE_X86
        const auto processor = xsimd::available_architectures();
        if (processor.has(xsimd::avx512bw{}) && processor.has(xsimd::avx512dq{})) {
            found.push_back(&avx512::kernels);
        }
        if (processor.has(xsimd::fma3<xsimd::avx2>{})) {
            found.push_back(&avx2::kernels);
        }
#endif
        found.push_back(&baseline::kernels);
        return found;
    }();
    return available;
}

const Kernels& chosen_kernels() {
    static const Kernels* const chosen = [] {
        // NOLINTNEXTLINE(concurrency-mt-unsafe): it is read once, as the module loads
        const char* const given = std::getenv("SYMCORE_KERNELS");
        const std::string wanted = given == nullptr ? "" : given;
        std::string choices;
        for (const Kernels* kernels : available_kernels()) {
            if (wanted.empty() || wanted == kernels->name) {
                return kernels;
            }
            choices += (choices.empty() ? "" : ", ") + std::string(kernels->name);
        }
        throw std::invalid_argument("SYMCORE_KERNELS is '" + wanted +
                                    "', but this processor runs only " + choices);
    }();
    return *chosen;
}

void apply_to_rows(Op unary, double* values, std::size_t rows) {
    chosen_kernels().doubles.of[index(unary)][index(Layout::rows)](values, values, 0, values, rows);
}

double dot_product(const double* a, const double* b, std::size_t rows) {
    double sum = 0;
    chosen_kernels().add_dots(a, b, 0, 1, &sum, rows);
    return sum;
}

void multiply_rows(const double* a, const double* b, double* out, std::size_t rows) {
    chosen_kernels().doubles.of[index(Op::mul)][index(Layout::rows)](a, b, 0, out, rows);
}

void multiply_rows(const double* a, double b, double* out, std::size_t rows) {
    chosen_kernels().doubles.of[index(Op::mul)][index(Layout::scalar_right)](a, nullptr, b, out,
                                                                             rows);
}

}  // namespace symcore
