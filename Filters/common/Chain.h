// Runs one of the core's chains.
#ifndef isoslab_vtk_Chain_h
#define isoslab_vtk_Chain_h

#include <isoslab_pipeline.h>

#include <memory>

namespace isoslab_vtk {

struct ResultDeleter {
  void operator()(isoslab_result *result) const { isoslab_result_destroy(result); }
};
using ChainResult = std::unique_ptr<isoslab_result, ResultDeleter>;

inline isoslab_status RunChain(isoslab_context *context, const isoslab_chain &chain,
                               ChainResult &result) {
  isoslab_result *made = nullptr;
  const isoslab_status status = isoslab_run(context, &chain, &made);
  result.reset(made);
  return status;
}

} // namespace isoslab_vtk

#endif
