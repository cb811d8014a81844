#include <xsimd/config/xsimd_cpuid.hpp>

#include "evaluate/kernels.hpp"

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

}  // namespace symcore
