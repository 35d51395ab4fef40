// ParaView's list of isovalues, and above it a slider while the list has one value.
//
// The slider only edits the list, so Apply, Reset, undo, traces and states see one property.
#ifndef pqIsoslabIsovalues_h
#define pqIsoslabIsovalues_h

#include "SliderScale.h"

#include <pqPropertyWidget.h>
#include <vtkEventQtSlotConnect.h>
#include <vtkNew.h>

class QSlider;
class pqScalarValueListPropertyWidget;
class vtkSMDoubleRangeDomain;

class pqIsoslabIsovalues : public pqPropertyWidget {
  Q_OBJECT

public:
  pqIsoslabIsovalues(vtkSMProxy *proxy, vtkSMProperty *isovalues, QWidget *parent = nullptr);
  ~pqIsoslabIsovalues() override;
  Q_DISABLE_COPY(pqIsoslabIsovalues)

  void apply() override;

private:
  Q_SLOT void ShowSlider();
  isoslab_plugin::SliderScale FindScale() const;
  void Slide(int position);
  void BeginDrag();
  void EndDrag();

  QSlider *Slider;
  pqScalarValueListPropertyWidget *List;
  vtkSMDoubleRangeDomain *Domain; // null for a file
  isoslab_plugin::SliderScale Scale;
  vtkNew<vtkEventQtSlotConnect> Observers;
  bool IsDragging = false;
  bool WantsFocus = false;
};

#endif
