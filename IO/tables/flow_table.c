#include "tables/table.h"

#include "isoslab_findings.h"

isoslab_table *isoslab_tabulate_flow(const isoslab_chain *chain, const isoslab_result *result,
                                     const char *unit) {
  isoslab_findings findings = isoslab_findings_defaults();
  findings.chain = chain;
  findings.result = result;
  findings.unit = unit;
  isoslab_figure figures[ISOSLAB_MAX_FIGURES];
  const size_t count = result->flow ? isoslab_list_figures(&findings, figures) : 0;
  table_draft draft = {0};
  for (const isoslab_figure *figure = figures; figure < figures + count; ++figure)
    if (figure->has_axes)
      table_add_axes(&draft, figure->key, figure->values);
    else
      table_add_number(&draft, figure->key, figure->values[0]);
  return table_finish(&draft);
}
