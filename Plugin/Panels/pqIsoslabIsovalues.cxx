#include "pqIsoslabIsovalues.h"

#include <pqScalarValueListPropertyWidget.h>
#include <pqUndoStack.h>
#include <vtkCommand.h>
#include <vtkSMDoubleRangeDomain.h>
#include <vtkSMProperty.h>
#include <vtkSMProxy.h>
#include <vtkSMUncheckedPropertyHelper.h>

#include <QSignalBlocker>
#include <QSlider>
#include <QTimer>
#include <QVBoxLayout>

#include <algorithm>
#include <utility>

pqIsoslabIsovalues::pqIsoslabIsovalues(vtkSMProxy *proxy, vtkSMProperty *isovalues, QWidget *parent)
    : pqPropertyWidget(proxy, parent), Slider(new QSlider(Qt::Horizontal, this)),
      List(new pqScalarValueListPropertyWidget(isovalues, proxy, this)),
      Domain(isovalues->FindDomain<vtkSMDoubleRangeDomain>()) {
  this->setShowLabel(false);
  auto *column = new QVBoxLayout(this);
  column->setContentsMargins(0, 0, 0, 0);
  column->addWidget(this->Slider);
  column->addWidget(this->List);
  this->Slider->setObjectName("Slider");
  this->Slider->setToolTip(tr("Moves the isovalue. With Auto Apply, the surface follows."));
  this->List->setObjectName("ScalarValueList");
  this->List->setRangeDomain(this->Domain);
  this->addPropertyLink(this->List, "scalars", SIGNAL(scalarsChanged()), isovalues);

  connect(this->Slider, &QSlider::valueChanged, this, &pqIsoslabIsovalues::Slide);
  connect(this->Slider, &QSlider::sliderPressed, this, &pqIsoslabIsovalues::BeginDrag);
  // Auto Apply has a timer of its own running, and its last step belongs to the drag.
  auto *afterApply = new QTimer(this);
  afterApply->setSingleShot(true);
  afterApply->setInterval(1);
  connect(this->Slider, &QSlider::sliderReleased, afterApply, qOverload<>(&QTimer::start));
  connect(afterApply, &QTimer::timeout, this, &pqIsoslabIsovalues::EndDrag);

  const auto follow = [this](vtkObject *object, unsigned long event) {
    if (object) {
      this->Observers->Connect(object, event, this, SLOT(ShowSlider()));
    }
  };
  follow(this->Domain, vtkCommand::DomainModifiedEvent);
  follow(isovalues, vtkCommand::UncheckedPropertyModifiedEvent);
  for (const char *name : {"ArrayComponent", "ContourLabels", "SampleLimits"}) {
    follow(proxy->GetProperty(name), vtkCommand::UncheckedPropertyModifiedEvent);
  }
  this->ShowSlider();
}

pqIsoslabIsovalues::~pqIsoslabIsovalues() {
  this->EndDrag();
}

isoslab_plugin::SliderScale pqIsoslabIsovalues::FindScale() const {
  if (!this->Domain) {
    const vtkSMPropertyHelper limits(this->proxy(), "SampleLimits");
    return {limits.GetAsDouble(0), limits.GetAsDouble(1)};
  }
  // The domain has either the one range that counts, or each component's and then the magnitude's.
  const unsigned int count = this->Domain->GetNumberOfEntries();
  const int component = vtkSMUncheckedPropertyHelper(this->proxy(), "ArrayComponent").GetAsInt();
  const unsigned int entry = std::min(static_cast<unsigned int>(component), count - 1);
  if (count == 0 || !this->Domain->GetMinimumExists(entry)) {
    return {};
  }
  return {this->Domain->GetMinimum(entry), this->Domain->GetMaximum(entry)};
}

void pqIsoslabIsovalues::ShowSlider() {
  if (this->Slider->isSliderDown()) {
    return;
  }
  this->Scale = this->FindScale();
  const vtkSMUncheckedPropertyHelper values(this->proxy(), "ContourValues");
  const bool areLabels = vtkSMUncheckedPropertyHelper(this->proxy(), "ContourLabels").GetAsInt();
  const bool isShown = values.GetNumberOfElements() == 1 && !areLabels && this->Scale.GetLast() > 0;
  this->Slider->setVisible(isShown);
  if (isShown) {
    const QSignalBlocker keepsTypedValue(this->Slider);
    this->Slider->setRange(0, this->Scale.GetLast());
    this->Slider->setValue(this->Scale.NearestPosition(values.GetAsDouble()));
  }
}

void pqIsoslabIsovalues::Slide(int position) {
  this->WantsFocus = this->WantsFocus || this->Slider->hasFocus();
  this->List->setScalars({this->Scale.ValueAt(position)});
  Q_EMIT this->List->scalarsChanged();
  // Other widgets wait for a pause in the changes, which a drag does not have.
  Q_EMIT this->changeFinished();
}

// Apply takes the keyboard's focus, and the arrow keys would then move the slider only once.
void pqIsoslabIsovalues::apply() {
  this->pqPropertyWidget::apply();
  if (std::exchange(this->WantsFocus, false)) {
    this->Slider->setFocus();
  }
}

// Auto Apply applies many times in one drag, which is still one step to undo.
void pqIsoslabIsovalues::BeginDrag() {
  if (!std::exchange(this->IsDragging, true)) {
    BEGIN_UNDO_SET(tr("Move Isovalue"));
  }
}

void pqIsoslabIsovalues::EndDrag() {
  if (std::exchange(this->IsDragging, false)) {
    END_UNDO_SET();
  }
}
